/** Returns the first collection of the greatest size. `collections` must not be empty. */
export function findLargest<Collection extends { readonly size: number }>(
  collections: IteratorObject<Collection>,
): Collection {
  return collections.reduce((largest, collection) => (collection.size > largest.size ? collection : largest));
}
