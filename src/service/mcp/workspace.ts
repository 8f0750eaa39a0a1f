/**
 * What one `session` name stands for. The library has two kinds of session, and a model should need to know of neither:
 * an isolate keeps JavaScript's variables, and a jail keeps Python's and the files. Each is opened at its first use, and
 * opened again after it is lost, with a note to the model. The two count and expire as one.
 */
import type { CallToolResult } from '@modelcontextprotocol/server';
import { type FileEntry, GloveboxError, type ProgramSession, type Session, type SessionFiles } from '../../index.js';
import { hasEnded } from '../../tools/state-loss.js';
import type { Language, Run } from '../policy.js';
import type { Result, Runner } from '../runner.js';
import type { IdleTimer } from '../sessions/idle-timer.js';
import { answer, imagesOf, withNotes } from './answer.js';
import { ChangedFiles } from './changed-files.js';
import { answerFailure } from './failure.js';
import { FileParts } from './file-parts.js';
import { hasImageName } from './images.js';
import { isPython } from './language.js';
import type { Offer } from './offer.js';
import { mentionsFs, snippetFs } from './snippet-fs.js';

const LOST = {
  isolate: "This session's JavaScript variables are gone, since a run had to be killed. Its files are still there.",
  python:
    "This session's Python variables are gone, since a cancelled run had to be killed. Its files are still there.",
  jail: "This session's files and Python variables are gone, since its jail was killed from outside.",
};

interface Jail {
  session: ProgramSession;
  changes: ChangedFiles;
  parts: FileParts;
}

export class Workspace {
  /** The language in which it last kept variables. */
  lastLanguage: Language | undefined;
  readonly #runner: Runner;
  readonly #offer: Offer;
  readonly #idle: IdleTimer;
  /** What the model has yet to be told. */
  readonly #notes: string[];
  #isolate: Session | undefined;
  /** A promise, since a snippet that was stopped while it waited for the jail leaves the opening to the next call. */
  #jail: Promise<Jail> | undefined;
  /** Settles when the last call has been answered. */
  #turn: Promise<unknown> = Promise.resolve();

  constructor(runner: Runner, offer: Offer, idle: IdleTimer, notes: string[]) {
    this.#runner = runner;
    this.#offer = offer;
    this.#idle = idle;
    this.#notes = notes;
  }

  /**
   * Calls take turns in the order of their arrival, since a model often sends a file and the code that reads it together.
   * Call the methods below only from `work`.
   */
  call(signal: AbortSignal, work: () => Promise<CallToolResult>): Promise<CallToolResult> {
    const before = this.#turn;
    const answered = this.#idle.use(async () => {
      await before;
      if (signal.aborted) return { content: [] };
      const result = await work().catch((error) => this.#answerFailure(error));
      // A cancelled call's answer is never sent, so its notes wait for the next.
      return signal.aborted ? result : withNotes(result, this.#notes.splice(0));
    });
    this.#turn = answered;
    return answered;
  }

  async run(language: Language, run: Run): Promise<CallToolResult> {
    if (language.kind === 'snippet' || isPython(language)) this.lastLanguage = language;
    await (await this.#jail)?.parts.drop();
    const result = await (language.kind === 'snippet' ? this.#runSnippet(run) : this.#runProgram(run));
    const mayHaveWritten = language.kind === 'program' || result.hostCalls > 0;
    if (!this.#jail || !mayHaveWritten || run.signal?.aborted) return answer(result);
    const { session, changes } = await this.#jail;
    const written = await changes.take();
    return answer(result, await withSavedImages(result, session.files, written), written);
  }

  async files(): Promise<SessionFiles> {
    return (await this.#openJail()).session.files;
  }

  async readPart(path: string, offset: number): Promise<Buffer> {
    return (await this.#openJail()).parts.read(path, offset);
  }

  async write(path: string, data: Uint8Array): Promise<void> {
    const { session, changes, parts } = await this.#openJail();
    await parts.drop();
    await session.files.write(path, data);
    // The next run did not write it.
    await changes.take();
  }

  async close(): Promise<void> {
    await Promise.all([this.#isolate?.close(), this.#closeJail()]);
  }

  async #runProgram(run: Run): Promise<Result> {
    const result = await (await this.#openJail()).session.run(run);
    // The result says so itself, but nobody will read it.
    if (result.stateLost && run.signal?.aborted) this.#notes.push(LOST.python);
    return result;
  }

  async #runSnippet(run: Run): Promise<Result> {
    const { hasSnippetFs, cwd } = this.#offer;
    // The first jail can take seconds, while Python preloads. Opened from inside the run, it would spend the run's time.
    if (hasSnippetFs && mentionsFs(run.code)) await this.#openJail();
    this.#isolate ??= await this.#runner.session({
      ...this.#options(run.lang),
      ...(hasSnippetFs && snippetFs(() => this.files(), cwd)),
    } as object);
    const isolate = this.#isolate;
    const result = await isolate.run(run as Parameters<Session['run']>[0]);
    if (await hasEnded(isolate, result)) {
      this.#isolate = undefined;
      this.#notes.push(LOST.isolate);
      await isolate.close();
    }
    return result;
  }

  /** The operator's limits and network, which are those of every run too. */
  #options(lang: string): Omit<Run, 'code'> {
    const { code: _, ...options } = this.#runner.policy.admit({ code: '', lang }, undefined);
    return options;
  }

  #openJail(): Promise<Jail> {
    this.#jail ??= this.#newJail().catch((error) => {
      this.#jail = undefined;
      throw error;
    });
    return this.#jail;
  }

  async #newJail(): Promise<Jail> {
    const session = await this.#runner.session(this.#options(this.#offer.jailLanguage as string));
    const changes = new ChangedFiles(session.files);
    // The working folder may be a mount, whose files no run has written.
    await changes.take();
    return { session, changes, parts: new FileParts(session.files) };
  }

  async #closeJail(): Promise<void> {
    const opening = this.#jail;
    this.#jail = undefined;
    await (await opening?.catch(() => undefined))?.session.close();
  }

  async #answerFailure(error: unknown): Promise<CallToolResult> {
    if (error instanceof GloveboxError && error.code === 'GLOVEBOX_SESSION_LOST') {
      this.#notes.push(LOST.jail);
      await this.#closeJail();
    }
    return answerFailure(error);
  }
}

async function withSavedImages(result: Result, files: SessionFiles, written: FileEntry[]) {
  const images = imagesOf(result);
  for (const { path, size } of written.filter((entry) => hasImageName(entry.path))) {
    // One that cannot be read, as when its permissions forbid it, must not cost the model the run's output.
    images.add(path, images.hasRoomFor(size) ? await files.read(path).catch(() => new Uint8Array()) : undefined);
  }
  return images;
}
