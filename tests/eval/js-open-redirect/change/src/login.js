function isLocal(target) {
  return typeof target === "string" && target.startsWith("/");
}

export function afterLogin(query) {
  const location = isLocal(query.next) ? query.next : "/dashboard";
  return { status: 302, location };
}
