export async function poll(request, options = {}) {
  const retries = options.retries || 3;
  for (let attempt = 0; ; attempt += 1) {
    try {
      return await request();
    } catch (error) {
      if (attempt >= retries) {
        throw error;
      }
    }
  }
}
