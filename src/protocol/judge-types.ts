/** The public types of `sandbox.judge`. */
import type { Limits, ProcessResult, ProgramResult, ProgramRun } from './types.js';

export type Verdict =
  | 'accepted'
  | 'wrong-answer'
  | 'time-limit'
  | 'memory-limit'
  | 'output-limit'
  | 'runtime-error'
  | 'compile-error'
  /** Whatever is not the author's fault. */
  | 'judge-error';

/**
 * `lines` ignores white space at the ends of lines and of the text. `tokens` ignores how words are spaced. With a
 * `tolerance`, words that are numbers may also differ by that much, absolutely or relative to the expected one.
 */
export type Comparison = 'lines' | 'tokens' | 'exact' | { tolerance: number };

export interface JudgeCase {
  /** Repeated in the case's result. */
  name?: string;
  /** The solution's input, or the interactor's input file. */
  stdin?: string | Uint8Array;
  /** The answer. It may be left out where a checker or an interactor decides. */
  expected?: string | Uint8Array;
}

/** A checker or an interactor. It takes nothing from the solution's options but `tenant`. */
export interface JuryProgram
  extends Limits,
    Pick<ProgramRun, 'lang' | 'code' | 'filename' | 'compileArgs' | 'files' | 'env' | 'tenant'> {}

/** The limits are for each case. */
export interface JudgeOptions extends Omit<ProgramRun, 'stdin'> {
  cases: JudgeCase[];
  /** Default `lines`. */
  compare?: Comparison;
  /** Its arguments are the input, output and answer files. It exits with 0 to accept, and 1 or 2 to reject. */
  checker?: JuryProgram;
  /** Its arguments are the input file and a file to write. Its stdin and stdout are the solution's other ends. */
  interactor?: JuryProgram;
  /** Ends the report with the first case that fails. */
  stopOnFailure?: boolean;
  /** How many cases may be in hand at once. Default: four for each of the sandbox's `workers`. */
  concurrency?: number;
  /** Called with each case's result, in the order of the cases. */
  onCase?: (result: CaseResult, index: number) => void;
}

export interface CaseResult extends ProgramResult {
  name: string | undefined;
  verdict: Verdict;
  /** Where the answer first differs, what the checker or the interactor said, or what went wrong. */
  message: string;
  /** The report holds only the start of `stdout` or `stderr`. All of `stdout` was judged. */
  truncated: boolean;
}

export interface JudgeReport {
  /** That of the first case that failed, or else `accepted`. */
  verdict: Verdict;
  /** The reason for that verdict. Empty if it is `accepted`. */
  message: string;
  /** How the compiler did. A language with no compiler has it only for a syntax error. */
  compile: ProcessResult | undefined;
  cases: CaseResult[];
}
