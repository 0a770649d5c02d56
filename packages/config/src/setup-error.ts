/** An error that the operator can fix. Only its message is printed, without a stack trace. */
export class SetupError extends Error {
  override readonly name = 'SetupError';
}
