// Patterns of several agents. Each turn is a step of its own, so none is repeated after a restart.

import { type Expression, GRAPH_FUNCTIONS, literal } from '@stepwell/expressions';
import { apply, assign, code, joined, listOf, mapOf, textsOf, variable } from '../../build.ts';
import { AGENT_TYPES, GROUP_CHAT, MAP_REDUCE, SUPERVISOR } from '../../keys/graph-agents.ts';
import type { Instruction, Path } from '../../program.ts';
import type { Body } from '../body.ts';
import { loopsAround } from '../names.ts';
import { wordsIn } from '../outline.ts';
import type { Compile, Site } from '../site.ts';
import { resultsIn } from '../variables.ts';
import { askAgent, REPLY } from './agent.ts';

const ANSWER_WITH = 'End your reply with a line "FINAL_OUTPUT:" and, below it, YAML with';

/** A name that is no agent's is a role, which `fallback` plays. */
function playerOf(name: string, fallback = 'claude'): { agent: Expression; role?: Expression } {
  return AGENT_TYPES.includes(name) ? { agent: literal(name) } : { agent: literal(fallback), role: literal(name) };
}

function requireTwo({ step: { block } }: Site, key: string): void {
  if ((block.list(key)?.length ?? 2) < 2) block.errorAtKey(key, `"${key}" needs at least two entries`);
}

function rounds(count: number, each: Body): (path: Path) => Instruction {
  return (path) => ({
    kind: 'loop',
    over: { list: code(`array.range(1, ${count + 1})`), as: 'round' },
    first: each.emitInside(path),
  });
}

export const compileMapReduce: Compile = (site) => {
  const { step, texts, body } = site;
  const { block } = step;
  block.only(MAP_REDUCE);
  requireTwo(site, 'splits');
  const task = site.text('task') ?? literal('');
  const given = { task: body.settle(task), splits: body.settle(texts.list(block, 'splits') ?? listOf([])) };
  body.add('begin', assign(given));

  const mapPrompt = joined(
    'Do this task for one part of its input only.\n\nTask:\n',
    task,
    '\n\nYour part:\n',
    variable('split'),
  );
  const mapper = body
    .inner()
    .add('agent', askAgent(site, { prompt: mapPrompt, ...playerOf(site.word('mapper') ?? 'claude') }));
  const limit = literal(MAP_REDUCE.read(block, 'concurrency') ?? 3);
  body.add('map', (path) => ({
    kind: 'fork',
    over: { list: variable('splits'), as: 'split', skipDuplicates: false },
    bodies: [mapper.emitInside(path)],
    shared: [],
    reads: ['for_each', 'previous', ...loopsAround(step).map(({ id }) => resultsIn(id))],
    limit,
    onError: 'ignore',
    result: 'replies',
  }));

  const mapped = (key: string): Expression =>
    apply('map.get', apply(GRAPH_FUNCTIONS.joinMappers, variable('splits'), variable('replies')), literal(key));
  const prompt = joined(
    'Combine these partial results into one answer to the task.\n\nTask:\n',
    task,
    '\n\n',
    mapped('text'),
  );
  body.add('reduce', askAgent(site, { prompt, ...playerOf(site.word('reducer') ?? 'claude') }));
  const own = code(
    '{task: task, status: "completed", reducer: {agent_id: got.id, status: "completed", output: got.text, files: got.files}}',
  );
  return { ...REPLY, output_data: apply('map.merge', own, mapped('data')) };
};

export const compileSupervisor: Compile = (site) => {
  const { step, body } = site;
  const { block } = step;
  block.only(SUPERVISOR);
  const most = SUPERVISOR.read(block, 'max_iterations') ?? 5;
  const lead = playerOf(site.word('supervisor_type') ?? 'claude');
  const roles = wordsIn(block, 'templates');
  const task = site.text('task') ?? literal('');
  body.add(
    'begin',
    assign({
      task: body.settle(task),
      roles: textsOf(roles),
      work: code('[]'),
      decisions: code('[]'),
      summary: literal(null),
    }),
  );

  const prompt = joined(
    ...['You lead the work on this task, in round ', variable('round'), ` of at most ${most}.\n\nTask:\n`, task],
    ...['\n\nThe work so far, as JSON:\n', code('json.encode(work)'), `\n\n${ANSWER_WITH} "action". `],
    `To hand a part to a worker: action "delegate", and "subtask"${roles.length > 0 ? `, with "role" as one of ${roles.join(', ')}` : ''}. `,
    'Once the task is done: action "finish", and "summary". Nobody can answer a question.',
  );
  const worker = {
    prompt: code('text.from(got.data.subtask ?? got.text)'),
    agent: lead.agent,
    role: code('list.contains(roles, got.data.role) ? got.data.role : "worker"'),
  };
  const round = body
    .inner()
    .add('decide', askAgent(site, { prompt, ...lead }))
    .add(
      'note',
      assign({
        action: code('text.toLower(text.from(got.data.action ?? "finish"))'),
        decisions: code('list.concat(decisions, {iteration: round, action: action})'),
      }),
    )
    .when(
      'finish',
      code('!list.contains(["delegate", "ask"], action)'),
      body.inner().add('', assign({ summary: code('text.from(got.data.summary ?? got.text)') }), { kind: 'break' }),
    )
    .when(
      'delegate',
      code('action == "delegate"'),
      body
        .inner()
        .add('work', askAgent(site, worker, 'done'))
        .add(
          'note',
          assign({
            work: code(
              'list.concat(work, {iteration: round, subtask: got.data.subtask, agent_id: done.id, output: done.text, files: done.files})',
            ),
          }),
        ),
    );
  body.add('rounds', rounds(most, round));
  const unfinished = mapOf({
    code: literal('unfinished'),
    message: literal(`the supervisor had not finished after its ${most} rounds`),
  });
  body.when('check', code('summary == null'), body.inner().add('', { kind: 'raise', value: unfinished }));
  return {
    output: variable('summary'),
    files: code('list.flatten(list.pluck(work, "files"))'),
    output_data: code(
      '{task: task, status: "completed", total_iterations: round, final_summary: summary, iterations: decisions, work_history: work}',
    ),
  };
};

export const compileGroupChat: Compile = (site) => {
  const { step, body } = site;
  const { block } = step;
  block.only(GROUP_CHAT);
  requireTwo(site, 'participants');
  const strategy = GROUP_CHAT.read(block, 'strategy') ?? 'moderator_selected';
  const moderator = playerOf(site.word('moderator') ?? 'claude');
  const names = wordsIn(block, 'participants');
  const topic = site.text('topic') ?? literal('');
  const speakers = names.map((name, index) =>
    names.indexOf(name) === names.lastIndexOf(name) ? name : `${name}-${index + 1}`,
  );
  const players = mapOf(Object.fromEntries(names.map((name, index) => [speakers[index], mapOf(playerOf(name))])));
  body.add(
    'begin',
    assign({ topic: body.settle(topic), speakers: textsOf(speakers), players, transcript: code('[]') }),
  );

  const soFar = [
    ' a discussion.\n\nTopic:\n',
    topic,
    '\n\nWhat has been said, as JSON:\n',
    code('json.encode(transcript)'),
    '\n\n',
  ];
  const round = body.inner().add('turn', assign({ speaker: code('speakers[(round - 1) % speakers.length]') }));
  if (strategy === 'moderator_selected') {
    const prompt = joined(
      'You moderate',
      ...soFar,
      `${ANSWER_WITH} "next": who speaks now, of ${speakers.join(', ')}; or "end" once enough has been said.`,
    );
    round
      .add('choose', askAgent(site, { prompt, ...moderator }))
      .when(
        'end',
        code('got.data.next == "end" && round > 1'),
        body.inner().add('', { kind: 'nothing' }, { kind: 'break' }),
      )
      .add('chosen', assign({ speaker: code('list.contains(speakers, got.data.next) ? got.data.next : speaker') }));
  }
  const speech = joined('You are ', variable('speaker'), ', in', ...soFar, 'Make your next contribution.');
  round
    .add(
      'speak',
      askAgent(site, { prompt: speech, agent: code('players[speaker].agent'), role: code('players[speaker].role') }),
    )
    .add(
      'note',
      assign({ transcript: code('list.concat(transcript, {speaker: speaker, content: got.text, round: round})') }),
    );
  body.add('rounds', rounds(GROUP_CHAT.read(block, 'max_rounds') ?? 8, round));

  const closing = joined(
    'You close',
    ...soFar,
    `${ANSWER_WITH} "summary", "conclusion", and "consensus" as yes or no.`,
  );
  body.add('close', askAgent(site, { prompt: closing, ...moderator }));
  const [summary, conclusion] = [
    code('text.from(got.data.summary ?? got.text)'),
    code('text.from(got.data.conclusion ?? "")'),
  ];
  const consensus = code(
    '{"true": "YES", "yes": "YES", "false": "NO", "no": "NO"}[text.toLower(text.from(got.data.consensus))] ?? "unknown"',
  );
  const record = code(
    '{topic: topic, total_rounds: transcript.length, transcript: transcript, chat_events: transcript, speaker_order: list.pluck(transcript, "speaker")}',
  );
  return {
    output: joined('Summary: ', summary, '\nConclusion: ', conclusion),
    output_data: apply(
      'map.merge',
      record,
      mapOf({ participants: textsOf(names), strategy: literal(strategy), summary, consensus, conclusion }),
    ),
  };
};
