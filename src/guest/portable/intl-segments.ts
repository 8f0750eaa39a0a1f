/** What `Intl.Segmenter`'s `segment` returns. */

/** `ends` says where each segment ends, and is negative unless the segment is like a word. */
export function makeSegments(input: string, ends: number[], byWord: boolean): object {
  const end = (position: number): number => Math.abs(ends[position] ?? 0);
  const data = (position: number): object => {
    const index = end(position - 1);
    const segment = input.slice(index, end(position));
    return byWord ? { segment, index, input, isWordLike: (ends[position] as number) > 0 } : { segment, index, input };
  };
  return Object.create({
    containing(given: unknown): object | undefined {
      const index = Math.trunc(+(given as number)) || 0;
      if (index < 0 || index >= input.length) return undefined;
      let low = 0;
      for (let high = ends.length - 1; low < high; ) {
        const middle = (low + high) >> 1;
        if (end(middle) > index) high = middle;
        else low = middle + 1;
      }
      return data(low);
    },
    *[Symbol.iterator](): Generator<object> {
      for (let position = 0; position < ends.length; position++) yield data(position);
    },
  });
}
