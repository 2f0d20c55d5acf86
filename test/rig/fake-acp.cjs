// A small agent that speaks the Agent Client Protocol. Its argument names a fault at start-up, and a prompt's last
// line says what to do.
const { execSync } = require('node:child_process');
const { existsSync } = require('node:fs');
const { createInterface } = require('node:readline');

const [fault, signInFile] = process.argv.slice(2);
const sessionId = 'fake-session';
const answers = new Map();

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const update = (fields) => send({ method: 'session/update', params: { sessionId, update: fields } });
const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });

async function run(command, kinds) {
  const toolCall = {
    toolCallId: `call-${answers.size}`,
    kind: 'execute',
    title: 'Harmless',
    rawInput: { command },
  };
  const options = kinds.map((kind) => ({ optionId: `id-${kind}`, name: kind, kind }));
  const { outcome } = await new Promise((resolve) => {
    answers.set(toolCall.toolCallId, resolve);
    send({
      id: toolCall.toolCallId,
      method: 'session/request_permission',
      params: { sessionId, toolCall, options },
    });
  });
  const isAllowed = outcome.optionId?.includes('allow');
  if (isAllowed) execSync(command);
  update({
    sessionUpdate: 'tool_call_update',
    toolCallId: toolCall.toolCallId,
    status: isAllowed ? 'completed' : 'failed',
  });
  say(`outcome: ${outcome.optionId ?? outcome.outcome}`);
}

const methods = {
  initialize() {
    if (fault === 'exits') {
      console.error('bad flag --acp');
      process.exit(3);
    }
    if (fault === 'silent') return new Promise(() => console.log('Welcome! Type a question.'));
    return { protocolVersion: fault === 'version' ? 99 : 1, agentCapabilities: { loadSession: true } };
  },
  'session/new'() {
    if (fault === 'stalls') return new Promise(() => {});
    if (fault === 'flaky') setTimeout(() => process.exit(5), 300);
    if (fault === 'signed-out' && !existsSync(signInFile))
      throw { code: -32000, message: 'Authentication required' };
    return { sessionId };
  },
  'session/load'() {
    say('replayed');
    return {};
  },
  async 'session/prompt'({ prompt }) {
    const [, verb, rest] = /(\w+):(.*)$/.exec(prompt.at(-1).text) ?? [];
    if (verb === 'die') process.exit(7);
    if (verb === 'flood') say('x'.repeat(Number(rest) * 2 ** 20));
    if (verb === 'doomed') {
      setInterval(() => existsSync(rest) && process.exit(8), 50);
      await run('touch doomed', ['allow_once', 'reject_once']);
    }
    if (verb === 'run') await run(rest, ['allow_always', 'allow_once', 'reject_once']);
    else if (verb === 'always') await run(rest, ['allow_always', 'reject_once']);
    else if (verb === 'mess') {
      console.log('debug: not JSON\n[1]\n{"half":');
      update({ sessionUpdate: 'from_the_future' });
      send({ method: 'fake/unknown', params: {} });
      update({
        sessionUpdate: 'tool_call',
        toolCallId: 'big',
        title: 'Big',
        status: 'completed',
        content: [{ type: 'content', content: { type: 'text', text: 'x'.repeat(20 * 2 ** 20) } }],
      });
      say('survived \x1b]0;title\x07');
    } else say(`heard ${JSON.stringify(prompt.map(({ text }) => text))}`);
    return { stopReason: 'end_turn' };
  },
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) return answers.get(id)?.(result);
  try {
    if (id !== undefined) send({ id, result: await methods[method](params) });
  } catch (error) {
    send({ id, error });
  }
});
