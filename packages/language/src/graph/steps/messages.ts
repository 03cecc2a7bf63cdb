import { GRAPH_FUNCTIONS, literal } from '@stepwell/expressions';
import { apply, code, constant, either, entryOf, joined, mapOf, textsOf, variable } from '../../build.ts';
import { A2A, EMAIL, NOTIFY } from '../../keys/graph-steps.ts';
import { WORKER_ENV } from '../../program.ts';
import type { Compile } from '../site.ts';

export const compileNotify: Compile = (site) => {
  const { fields, block } = site.step;
  block.only(NOTIFY);
  if (fields.has('notify') && site.word('title') === undefined && site.word('message') === undefined)
    block.diagnostics.error(block.offset, 'a notification needs a "title" or a "message"');
  const preset = fields.has('notify')
    ? ''
    : (site.word('description', fields) ?? site.word('name', fields) ?? site.step.id);
  const message = site.settled('message', preset);
  const channels = site.body.settle(site.texts.list(block, 'channels') ?? textsOf(['dashboard']));
  const args = { channels, channelId: site.text('channel_id'), title: site.text('title'), message };
  site.body.add('notify', site.call('notify.send', args, { forgives: ['timeout'] }));
  return { output: message, output_data: mapOf({ channels }) };
};

export const compileEmail: Compile = (site) => {
  const { step, texts, body } = site;
  const { block } = step;
  block.only(EMAIL);
  const isDry = block.boolean('dry_run') ?? false;
  const smtp = {
    host: constant(site.word('smtp_host')),
    port: constant(EMAIL.read(block, 'smtp_port')),
    tls: constant(block.boolean('smtp_tls')),
    username: constant(site.word('smtp_username')),
    password: isDry ? undefined : (site.auth() ?? site.secretNamedBy('smtp_password_env')),
  };
  const optional = { isOptional: true };
  const args = {
    to: texts.list(block, 'to'),
    cc: texts.list(block, 'cc'),
    bcc: texts.list(block, 'bcc'),
    replyTo: site.text('reply_to'),
    from: site.text('from_address'),
    subject: site.text('subject'),
    text: site.text('body'),
    html: site.text('body_html'),
    dryRun: literal(isDry),
    smtp: Object.values(smtp).some(Boolean) ? mapOf(smtp) : undefined,
    track: block.boolean('track_clicks')
      ? mapOf({
          kref: site.text('track_kref'),
          baseUrl: either(site.text('track_base_url') ?? literal(''), entryOf(variable(WORKER_ENV), 'GATEWAY_URL')),
          secret: site.secretNamedBy('track_secret_env', optional) ?? site.secret('CLICK_TRACKING_SECRET', optional),
        })
      : undefined,
  };
  body.add('send', site.call('email.send', args));
  const recipients = apply(GRAPH_FUNCTIONS.text, code('got.to'));
  return {
    output: joined(isDry ? "DRY RUN: would send '" : "Sent '", code('got.subject'), "' to ", recipients),
    output_data: variable('got'),
  };
};

export const compileA2a: Compile = (site) => {
  const { block } = site.step;
  block.only(A2A);
  const hasIdentity = site.word('cloud_run_auth') !== undefined && A2A.read(block, 'cloud_run_auth');
  const timeoutMs = block.durationMs('cloud_run_auth_timeout');
  const args = {
    url: site.text('url'),
    message: site.text('message') ?? literal(''),
    skillId: site.text('skill_id'),
    token: site.auth(),
    cloudRun: hasIdentity
      ? mapOf({
          config: site.text('cloud_run_config'),
          audience: site.text('cloud_run_audience'),
          timeout: constant(timeoutMs && timeoutMs / 1000),
        })
      : undefined,
  };
  site.body.add('send', site.call('a2a.send', args));
  return { output: code('got.text'), output_data: code('got.task') };
};
