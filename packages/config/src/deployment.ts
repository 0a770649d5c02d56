/** Absolute paths that stdio servers must not reach. */
export interface ProtectedPaths {
  hidden: string[];
  readOnly: string[];
}

/** Values that are constant for the lifetime of a process, unlike the reloadable config file. */
export abstract class Deployment {
  abstract readonly version: string;
  /** The installation directory. */
  abstract readonly root: string;
  abstract readonly masterKey: string;
  abstract readonly protectedPaths: ProtectedPaths;
  /** Whether services talk over NATS, so that other replicas may exist. */
  abstract readonly clustered: boolean;
}
