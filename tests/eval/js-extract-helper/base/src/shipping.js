export function shipping(order) {
  if (order.subtotal >= 5000 && order.country === "DE") {
    return 0;
  }
  return order.country === "DE" ? 495 : 1495;
}
