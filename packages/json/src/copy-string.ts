/** Returns a flat copy. A V8 string slice retains its whole parent string, and `structuredClone` keeps it a slice. */
export function copyString(text: string): string {
  return JSON.parse(JSON.stringify(text)) as string;
}
