export function mean(samples) {
  return samples.reduce((sum, sample) => sum + sample, 0) / samples.length;
}

export function percentile(samples, percent) {
  if (samples.length === 0) {
    return undefined;
  }
  const sorted = [...samples].sort();
  const rank = Math.ceil((percent / 100) * sorted.length);
  return sorted[Math.max(rank, 1) - 1];
}
