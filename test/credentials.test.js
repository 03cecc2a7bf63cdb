// The credentials among the settings serve the actions, and reach no step and no message.
import { test } from './support/fixtures.js';

test('an agent command and a webhook work from the settings, which steps cannot see', async ({ open, expect }) => {
  const site = (await open('embedded')).write({
    'stepwell.yaml': 'agentCommand: env\nchannels: {ops-room: "@WITNESS@/hook"}',
    'ask.yaml': `steps:
      ask: {call: agent.run, args: {prompt: Hi}, result: reply}
      tell: {call: notify.send, args: {channels: [ops-room, team], message: Hi}, result: told}
      done: {return: ["\${reply.text}", "\${told.delivered}"]}`,
  });
  Object.assign(site.env, {
    STEPWELL_AGENT_API_URL: site.witness.url,
    STEPWELL_AGENT_API_KEY: 'hush',
    STEPWELL_SMTP_URL: 'smtp://me:hush@127.0.0.1',
    STEPWELL_SIGN_IN_ISSUER: site.witness.url,
    STEPWELL_SIGN_IN_CLIENT_ID: 'stepwell',
    STEPWELL_SIGN_IN_CLIENT_SECRET: 'hush',
    STEPWELL_SIGN_IN_GROUPS: 'staff: read',
    STEPWELL_CHANNELS_TEAM: `${site.witness.url}/hush`,
  });
  const [environment, delivered] = await site.json('run', 'ask.yaml');
  expect(environment).toContain('STEPWELL_AGENT_NAME=claude');
  expect(environment).not.toMatch(/hush|STEPWELL_AGENT_API_KEY/);
  expect(delivered).toEqual(['ops-room', 'team']);

  for (const settings of ['channels: {a: host/hush}', 'chanels: {a: "https://host/hush"}']) {
    const { exitCode, stderr } = await site.write({ 'stepwell.yaml': settings }).cli('validate', 'ask.yaml');
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining('stepwell.yaml')]);
    expect(stderr).not.toContain('hush');
  }
});
