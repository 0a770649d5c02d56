import { SignIndex } from './sign-index.ts';

const CENTROID_SAMPLE_SIZE = 600;
/** A rebuild takes tens of milliseconds, so it is spread over calls to `set`. */
const REBUILD_BATCH_SIZE = 16;

type Vectors = readonly (Float32Array | undefined)[];

/**
 * Maintains a `SignIndex` centered on the centroid of `vectors`. The first vectors often come from one server and give
 * a biased centroid, so the index is rebuilt whenever half of the vectors have changed.
 */
export class BinaryQuantizedIndex {
  /** Undefined until the first build completes. */
  current: SignIndex | undefined;
  private readonly vectors: Vectors;
  private rebuild: { readonly signs: SignIndex; readonly steps: Generator<void> } | undefined;
  private changesSinceRebuild = Infinity;

  /** `vectors` is the live array, by slot. */
  constructor(vectors: Vectors) {
    this.vectors = vectors;
  }

  /** `size` is how many vectors there are now. */
  set(slot: number, vector: Float32Array, size: number): void {
    this.current?.set(slot, vector);
    this.rebuild?.signs.set(slot, vector);
    if (++this.changesSinceRebuild > size / 2 && !this.rebuild) {
      const signs = new SignIndex(computeCentroid(this.vectors));
      this.rebuild = { signs, steps: this.populateIndex(signs) };
      this.changesSinceRebuild = 0;
    }
    this.rebuild?.steps.next();
  }

  private *populateIndex(signs: SignIndex): Generator<void> {
    for (let slot = 0, filled = 0; slot < this.vectors.length; slot++) {
      const vector = this.vectors[slot];
      if (!vector) continue;
      signs.set(slot, vector);
      if (++filled % REBUILD_BATCH_SIZE === 0) yield;
    }
    [this.current, this.rebuild] = [signs, undefined];
  }
}

function computeCentroid(vectors: Vectors): Float32Array {
  const present = vectors.filter((vector) => vector !== undefined);
  const stride = Math.ceil(present.length / CENTROID_SAMPLE_SIZE);
  const sample = present.filter((_, index) => index % stride === 0);
  const mean = new Float32Array(sample[0]!.length);
  for (const vector of sample)
    for (let index = 0; index < mean.length; index++) mean[index]! += vector[index]! / sample.length;
  return mean;
}
