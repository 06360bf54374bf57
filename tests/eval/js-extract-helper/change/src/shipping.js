const HOME = "DE";
const FREE_FROM_CENTS = 5000;
const HOME_CENTS = 495;
const ABROAD_CENTS = 1495;

export function shipping({ subtotal, country }) {
  if (country !== HOME) {
    return ABROAD_CENTS;
  }
  return subtotal >= FREE_FROM_CENTS ? 0 : HOME_CENTS;
}
