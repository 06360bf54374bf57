export function profileLoader(fetchProfile) {
  return async (id) => fetchProfile(id);
}
