/** One row of the table of program languages. */
export interface LanguageRow {
  /** The name that the source gets inside the jail. */
  file?: string;
  /** The command that runs it. */
  run?: string[];
}
