export function profileLoader(fetchProfile) {
  const pending = new Map();
  return (id) => {
    if (!pending.has(id)) {
      const request = Promise.resolve(id)
        .then(fetchProfile)
        .finally(() => pending.delete(id));
      pending.set(id, request);
    }
    return pending.get(id);
  };
}
