/** Decides where a submission runs and is kept: with the job queue's workers if there are any, or else in this process. */
import type { FastifyRequest } from 'fastify';
import type { RunFor } from '../../http/run.js';
import type { JobQueue } from '../../jobs/queue.js';
import type { Log } from '../../log.js';
import { asRefusal, BUSY, Refusal } from '../../refusal.js';
import type { Runner } from '../../runner.js';
import { retryWhileBusy } from '../program.js';
import { callBack } from './callback.js';
import { type Evaluation, evaluate, internalError, type RunProgram } from './evaluate.js';
import { MemoryStore } from './memory-store.js';
import type { Submission } from './submission.js';
import { Status } from './tables.js';
import type { Stored } from './view.js';

const jobId = (token: string): string => `job_${token.replaceAll('-', '')}`;

export class SubmissionDispatcher {
  readonly #runner: Runner;
  readonly #runFor: RunFor;
  readonly #log: Log;
  readonly #jobs: JobQueue | undefined;
  readonly #memory: MemoryStore;

  constructor(runner: Runner, runFor: RunFor, log: Log, jobs: JobQueue | undefined) {
    this.#runner = runner;
    this.#runFor = runFor;
    this.#log = log;
    this.#jobs = jobs;
    this.#memory = new MemoryStore(runner.config.jobs.keepSeconds);
  }

  /** For a client that waits. As in Judge0, the process that has the request runs it. */
  async runNow(request: FastifyRequest, submission: Submission): Promise<Stored> {
    const evaluation = await this.#run(submission, request.tenant, (run) => this.#runFor(request, run));
    return { ...submission, ...evaluation };
  }

  async queue(request: FastifyRequest, submissions: Submission[]): Promise<void> {
    const { tenant } = request;
    if (this.#jobs) return this.#queueJobs(this.#jobs, submissions, tenant);
    this.#memory.add(submissions, tenant);
    // It has been accepted, so it outlives the connection, and waits out a full queue.
    const { signal } = new AbortController();
    const runProgram: RunProgram = (run) => retryWhileBusy(() => this.#runFor(request, { ...run, signal }));
    for (const submission of submissions) {
      void this.#run(submission, tenant, runProgram).then(({ status_id: status, time }) =>
        this.#log.info(
          { token: submission.token, tenant, language: submission.language_id, status, time },
          'submission',
        ),
      );
    }
  }

  async find(token: string, tenant: string | undefined, withSubmission: boolean): Promise<Stored | undefined> {
    const here = this.#memory.find(token, tenant);
    if (here || !this.#jobs) return here;
    try {
      const { state, result, error } = await this.#jobs.find(jobId(token), tenant, 'judge0');
      const submission = withSubmission ? JSON.parse(await this.#jobs.requestOf(jobId(token))) : {};
      const unfinished = { status_id: state === 'queued' ? Status.inQueue : Status.processing };
      return {
        ...submission,
        token,
        ...((result as Evaluation) ?? (error ? internalError(error.message) : unfinished)),
      };
    } catch (error) {
      if (error instanceof Refusal && error.status === 404) return undefined;
      throw error;
    }
  }

  /** If one is refused the client learns no token, so those before it are taken back. */
  async #queueJobs(jobs: JobQueue, submissions: Submission[], tenant: string | undefined): Promise<void> {
    const queued: string[] = [];
    try {
      for (const submission of submissions) {
        const id = jobId(submission.token);
        await jobs.submit({ kind: 'judge0', id, request: JSON.stringify(submission), tenant, turnOf: tenant });
        queued.push(id);
      }
    } catch (error) {
      await Promise.allSettled(queued.map((id) => jobs.cancel(id, tenant, 'judge0')));
      throw error;
    }
  }

  /** Rejects only if `runProgram` finds the queue full. */
  async #run(submission: Submission, tenant: string | undefined, runProgram: RunProgram): Promise<Evaluation> {
    const evaluation = await evaluate(this.#runner.policy, submission, tenant, runProgram).catch((error: Error) => {
      if (error === BUSY) throw error;
      const { code, message } = asRefusal(error);
      if (code === 'GLOVEBOX_INTERNAL') this.#log.error({ stack: error.stack }, 'A submission failed');
      return internalError(message);
    });
    this.#memory.finish(submission, evaluation, tenant);
    void callBack(this.#runner, this.#log, submission, evaluation, tenant);
    return evaluation;
  }
}
