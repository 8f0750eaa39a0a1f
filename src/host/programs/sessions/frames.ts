/** The frames that a session adds to those of ../frames.ts. The other end is glovebox_session/frames.py. */

export enum SessionFrame {
  // To the jail.
  Open = 64,
  /** One packet of the session's `params` and `globals`, which the supervisor keeps for each new interpreter. */
  Names,
  /** A job and its bytes follow it, as a jail for one run gets them. */
  Run,
  Interrupt,
  /** Ends the cell by killing the interpreter. */
  Kill,
  Close,
  FileRequest,
  /** In both directions: one packet of the interpreter's. */
  Packet,
  // From the jail.
  FileAnswer,
  InputTaken,
  /** The bytes of the session's memory, and of its files. */
  Holding,
  StateLost,
}
