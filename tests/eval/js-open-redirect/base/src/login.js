export function afterLogin() {
  return { status: 302, location: "/dashboard" };
}
