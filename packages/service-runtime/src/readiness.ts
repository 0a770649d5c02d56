/** Whether a service can serve requests. A provider adds a check for what it needs at start. */
export class Readiness {
  private readonly checks: (() => boolean)[] = [];

  addCheck(check: () => boolean): void {
    this.checks.push(check);
  }

  get isReady(): boolean {
    return this.checks.every((check) => check());
  }
}
