import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { parse } from 'jsonc-parser';
import { asFields, asList } from '../../domain/log-format';
import type { LaunchRequest } from '../provider';
import type { Setup } from './agents';
import { skipInstalls } from './opencode-folders';
import { schemaRemoval } from './opencode-schema';
import { shellOf } from './sandbox-shell';
import { GATE_PROOF } from './wire';

/**
 * OpenCode's `permission` setting can't do this: a project's or an agent's own overrules it, and it would overrule
 * the user's "deny". Over the protocol, OpenCode also leaves a subagent's questions unanswered, and tells only the
 * tokens of a turn's last request.
 */
function pluginText(socket: string, proof: string, shell: string | undefined, cwd: string): string {
  return `import fs from 'node:fs';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';

async function ask(type, params) {
  const link = connect(${JSON.stringify(socket)});
  link.write(JSON.stringify({ type, params }) + '\\n');
  return JSON.parse(await text(link));
}

export const Genie = async ({ client, directory }) => {
  async function answer({ id, sessionID, permission, patterns, metadata, tool }) {
    const question = { session: sessionID, id: tool?.callID, tool: permission, input: { patterns, ...metadata } };
    const verdict = await ask('question', question);
    if (!verdict) return;
    const body = { response: verdict.isAllowed ? 'once' : 'reject' };
    await client.postSessionIdPermissionsPermissionId({ path: { id: sessionID, permissionID: id }, body });
  }

  const count = ({ id, providerID, modelID, tokens }) =>
    ask('usage', {
      responseId: id,
      model: providerID + '/' + modelID,
      inputTokens: tokens.input,
      outputTokens: tokens.output + tokens.reasoning,
      cacheReadTokens: tokens.cache.read,
      cacheWriteTokens: tokens.cache.write,
    });

  // A managed setting or another plugin may have chosen another shell, and a tool of the user's may be named bash.
  async function checkShell() {
    const [config, tools] = await Promise.all([client.config.get(), client.tool.ids()]);
    if (config.data.shell !== shell || tools.data.filter((id) => id === 'bash').length !== 1)
      throw new Error("This would run outside the sandbox: OpenCode's settings replace genie's shell or its bash tool.");
  }

  const shell = ${JSON.stringify(shell ?? null)};
  ${schemaRemoval(cwd)}
  fs.writeFileSync(${JSON.stringify(proof)}, '');
  return {
    async 'tool.execute.before'({ tool, callID }, { args }) {
      if (shell && tool === 'bash') await checkShell();
      const verdict = await ask('call', { tool, input: args, id: callID, cwd: directory });
      if (!verdict.isAllowed) throw new Error(verdict.message);
    },
    async event({ event: { type, properties } }) {
      if (type === 'permission.asked') answer(properties).catch(() => {});
      const { status } = properties;
      if (type === 'session.status' && status.type === 'retry')
        ask('retry', { message: status.message, inMs: status.next - Date.now() }).catch(() => {});
      if (type === 'message.updated' && properties.info.finish) count(properties.info).catch(() => {});
    },
  };
};
`;
}

/** A plugin for this launch, which comes before every call, a subagent's too. */
export function opencodeSetup(request: LaunchRequest): Setup {
  const { agent, folder, bridge, identity, env, sandbox } = request;
  const shell = sandbox && shellOf(sandbox);
  const own = asFields(parse(env.OPENCODE_CONFIG_CONTENT ?? '{}'));
  const config = {
    ...own,
    // Formatters, language servers and the git of its snapshots would run the checkout's code outside.
    ...(shell && { shell, formatter: false, lsp: false, snapshot: false }),
    plugin: [...asList(own.plugin), pathToFileURL(path.join(folder, 'gate.js')).href],
    instructions: [...asList(own.instructions), path.join(folder, 'identity.md')],
  };
  return {
    args: [],
    env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(config) },
    files: {
      'gate.js': pluginText(bridge.socket, path.join(folder, GATE_PROOF), shell, agent.cwd),
      'identity.md': identity,
    },
    hasIdentity: true,
    leftovers: skipInstalls(request),
  };
}
