import { type Expression, literal } from '@stepwell/expressions';
import { apply, assign, code, constant, mapOf, textsOf } from '../../build.ts';
import { HUMAN_APPROVAL, HUMAN_INPUT } from '../../keys/graph-steps.ts';
import { ROUTE } from '../../program.ts';
import { wordsIn } from '../outline.ts';
import type { Compile, Site } from '../site.ts';
import { VARIABLES } from '../variables.ts';
import { countOnce } from './control.ts';

const DASHBOARD = 'dashboard';

/** Asks, and cancels the run on a rejection that `onRejection` does not take up. A replay then asks again. */
function addQuestion(
  site: Site,
  action: string,
  onRejection?: { counts: Record<string, Expression>; isFinal: Expression },
): Expression {
  const { step, body } = site;
  const message = site.settled(step.block.has('message') ? 'message' : 'prompt', site.word('name', step.fields));
  const channel = site.word('channel') ?? DASHBOARD;
  if (channel !== DASHBOARD)
    body.add(
      'notify',
      site.call(
        'notify.send',
        { channels: textsOf([channel]), channelId: site.text('channel_id'), message },
        { policy: {} },
      ),
    );

  const timeout = constant(site.ownTimeoutMs ? site.ownTimeoutMs / 1000 : undefined);
  const { block } = step;
  const approvers =
    block.node('approvers')?.kind === 'list' ? site.texts.list(block, 'approvers') : site.text('approvers');
  const allowSelf = constant(block.boolean('allowSelf') ?? block.boolean('allow_self'));
  body.add('ask', site.call(action, { message, timeout, approvers, allowSelf }, { policy: {}, accepts: ['rejected'] }));
  if (onRejection) body.when('count', code('!got.approved'), body.inner().add('', assign(onRejection.counts)));
  const ask = { kind: 'step', path: `${step.id}/ask` } as const;
  body.when('rejected', onRejection?.isFinal ?? code('!got.approved'), body.inner().add('', { kind: 'cancel' }, ask));
  return literal(channel);
}

export const compileApproval: Compile = (site) => {
  const { step, file } = site;
  const { block } = step;
  block.only(HUMAN_APPROVAL);
  step.returnsTo =
    site.word('on_reject_goto') === undefined ? undefined : file.outline.find(block.node('on_reject_goto'));
  const most = HUMAN_APPROVAL.read(block, 'on_reject_max') ?? 3;
  const rejection = code('{count: count, feedback: got.feedback || "Rejected without specific feedback."}');
  const channel = addQuestion(
    site,
    'human.approve',
    step.returnsTo && {
      counts: { ...countOnce(step.id), [VARIABLES.rejection]: rejection },
      isFinal: code(`!got.approved && count > ${most}`),
    },
  );

  const keywords = (key: string, preset: string[]): Expression =>
    textsOf(block.has(key) ? wordsIn(block, key) : preset);
  const settings = mapOf({
    channel,
    approve_keywords: keywords('approve_keywords', ['approve', 'approved', 'yes', 'lgtm']),
    reject_keywords: keywords('reject_keywords', ['reject', 'rejected', 'no']),
  });
  return {
    output: literal('Approved by human'),
    output_data: apply(
      'map.merge',
      settings,
      code('{awaiting_approval: true, by: got.by, feedback: got.feedback ?? ""}'),
    ),
    [ROUTE]: code('!got.approved'),
  };
};

export const compileQuestion: Compile = (site) => {
  site.step.block.only(HUMAN_INPUT);
  const channel = addQuestion(site, 'human.input');
  const answer = code('got.feedback || "No response provided"');
  const timeout = literal((site.ownTimeoutMs ?? 0) / 1000);
  return {
    output: answer,
    output_data: mapOf({ awaiting_input: literal(true), channel, timeout, by: code('got.by'), human_response: answer }),
  };
};
