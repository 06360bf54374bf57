export function mean(samples) {
  return samples.reduce((sum, sample) => sum + sample, 0) / samples.length;
}
