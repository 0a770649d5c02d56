/** A startup failure must reach `runProgram` as an error. `serveApps` sets Nest's logger for the whole process. */
export const NEST_OPTIONS = { abortOnError: false } as const;
