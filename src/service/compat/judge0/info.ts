/** Judge0's routes that describe the service. Its Python client reads them before it submits anything. */
import type { FastifyInstance } from 'fastify';
import { Refusal } from '../../refusal.js';
import type { Runner } from '../../runner.js';
import { VERSION as OWN_VERSION } from '../../version.js';
import { MAX_EXTRACT_KB } from './archive.js';
import { CALLBACK_SECONDS, CALLBACK_TRIES } from './callback.js';
import { MAX_UNFINISHED } from './memory-store.js';
import { boundsOf, hasNetwork } from './submission.js';
import { languagesOf, STATUSES, VERSION } from './tables.js';

export const MAX_BATCH = 20;

export const ROUTE = {
  config: {
    refuse: ({ status, message }: Refusal): [number, object] =>
      status === 429 ? [503, { error: 'queue is full' }] : [status, { error: message }],
  },
};

function configInfo(runner: Runner, tenant: string | undefined, hasJobs: boolean): object {
  const { policy, config } = runner;
  const limits = policy.languagesOf(tenant).find(({ kind }) => kind === 'program')?.limits;
  const numbers = Object.entries(limits ? boundsOf(limits) : {}).flatMap(([name, { usual, most }]) => [
    [name, usual],
    [`max_${name}`, most],
  ]);
  return {
    ...Object.fromEntries(numbers),
    maintenance_mode: false,
    use_docs_as_homepage: false,
    enable_wait_result: true,
    enable_compiler_options: true,
    allowed_languages_for_compile_options: [],
    enable_command_line_arguments: true,
    enable_submission_delete: false,
    enable_callbacks: config.judge0.callbacks.length > 0,
    callbacks_max_tries: CALLBACK_TRIES,
    callbacks_timeout: CALLBACK_SECONDS,
    enable_additional_files: true,
    max_extract_size: MAX_EXTRACT_KB,
    enable_batched_submissions: true,
    max_submission_batch_size: MAX_BATCH,
    max_queue_size: hasJobs ? config.jobs.maxWaiting : MAX_UNFINISHED,
    submission_cache_duration: 0,
    redirect_stderr_to_stdout: false,
    enable_network: false,
    allow_enable_network: hasNetwork(runner, tenant),
    enable_per_process_and_thread_time_limit: false,
    allow_enable_per_process_and_thread_time_limit: false,
    enable_per_process_and_thread_memory_limit: false,
    allow_enable_per_process_and_thread_memory_limit: false,
  };
}

export function infoRoutes(app: FastifyInstance, runner: Runner, hasJobs: boolean): void {
  const languages = languagesOf(runner.policy, undefined);
  const about = { version: VERSION, homepage: '', source_code: '', maintainer: `Glovebox ${OWN_VERSION}` };

  app.get('/about', ROUTE, async () => about);
  app.get('/version', ROUTE, async () => VERSION);
  app.get('/config_info', ROUTE, async ({ tenant }) => configInfo(runner, tenant, hasJobs));
  app.get('/statuses', ROUTE, async () => STATUSES);
  app.get('/languages', ROUTE, async () => languages.map(({ id, name }) => ({ id, name })));
  app.get('/languages/all', ROUTE, async () => languages.map(({ id, name }) => ({ id, name, is_archived: false })));
  app.get<{ Params: { id: string } }>('/languages/:id', ROUTE, async ({ params }) => {
    const found = languages.find(({ id }) => String(id) === params.id);
    if (!found) throw new Refusal('GLOVEBOX_NOT_FOUND', 'Not Found');
    const { id, name, row } = found;
    return { id, name, is_archived: false, source_file: row.file ?? null, compile_cmd: null, run_cmd: null };
  });
  app.post('/authenticate', ROUTE, async () => '');
}
