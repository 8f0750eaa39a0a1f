/** One call in hand. It can be aborted at any stage, and each stage says what that takes. */
export class Call {
  aborted = false;
  onAbort: (() => void) | undefined;

  readonly abort = (): void => {
    if (this.aborted) return;
    this.aborted = true;
    this.onAbort?.();
  };

  /** Gives undefined at once on an abort. */
  until<T>(promise: Promise<T>, abandon?: (late: T) => unknown): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      let left = false;
      this.onAbort = () => {
        left = true;
        resolve(undefined);
      };
      if (this.aborted) this.onAbort();
      promise.then((value) => (left ? void abandon?.(value) : resolve(value)), reject);
    });
  }
}
