/** The public types name it. The runtime has none of its own. */
interface AbortSignal {
  readonly aborted: boolean;
}
