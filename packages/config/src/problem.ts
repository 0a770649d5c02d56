export type Path = PropertyKey[];

export interface Problem {
  path: Path;
  message: string;
}

export function isWithin(path: Path, parent: Path): boolean {
  return parent.every((step, index) => path[index] === step);
}
