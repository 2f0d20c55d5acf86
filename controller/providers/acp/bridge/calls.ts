// Puts an agent's calls in the terms that rules are written in.
import { homedir } from 'node:os';
import path from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { isFields, type Fields } from '../../../../protocol/fields';
import { asFields, asText } from '../../../domain/log-format';
import { patchedFiles } from '../../../domain/rules/patch';
import type { ToolUse } from '../../../domain/tool-use';
import { followLinks } from '../../../support/files';
import type { BridgeSpec, GateCall } from '../wire';

type Naming = Pick<
  BridgeSpec,
  'cwd' | 'tools' | 'mcpSeparator' | 'genieTools' | 'isCommandInTitle' | 'recordsCalls'
>;

/** Whoever approves a command must see that it starts in another folder than the agent's. */
function shellCall(command: string, cwd: string, own: string): ToolUse {
  return { tool: 'Bash', input: { command, ...(cwd !== own && { workdir: cwd }) }, command, cwd };
}

/** Gemini CLI fetches each address that its prompt names. */
function fetchCall(input: Fields): ToolUse {
  const urls = [...new Set(`${asText(input.url)} ${asText(input.prompt)}`.match(/\S+:\/\/\S+/g))];
  const named = urls.length > 1 ? { url: undefined, urls } : { url: urls[0] ?? input.url };
  return { tool: 'WebFetch', input: { ...input, ...named } };
}

/** After a link, `..` leads elsewhere for the system than it does as text, and an agent may take either way. */
function placesOf(file: string, cwd: string): string[] {
  const [plain, steps] = [path.resolve(cwd, file), file.split('/')];
  if (!steps.includes('..')) return [plain];
  const start = path.isAbsolute(file) ? '/' : cwd;
  const real = steps.reduce((folder, step) => followLinks(path.join(folder, step)), start);
  return real === followLinks(plain) ? [plain] : [plain, real];
}

function fileCall(tool: string, input: Fields, files: string[], cwd: string): ToolUse {
  const access = ['Read', 'Grep', 'Glob'].includes(tool) ? 'Read' : 'Edit';
  const paths = files.flatMap((file) => placesOf(file.replace(/^~(?=\/)/, homedir), cwd));
  const named =
    tool === 'apply_patch' ? {} : { [tool === 'Grep' || tool === 'Glob' ? 'path' : 'file_path']: paths[0] };
  return { tool, input: { ...named, ...input }, cwd, files: { access, paths } };
}

/** A call as a gate reports it, with the agent's own name for the tool and the model's arguments. */
export function callAtGate(naming: Naming, { tool: name, input: given, cwd: at }: GateCall): ToolUse {
  const input = isFields(given) ? given : { input: given };
  const cwd = path.resolve(naming.cwd, at ?? '');
  // A model may mix up two agents' names for an argument, so rules get to see what it gave under each.
  const all = (...keys: string[]): string[] =>
    keys.flatMap((key) => [input[key]].flat().map(asText)).filter(Boolean);
  const text = (...keys: string[]): string => all(...keys)[0] ?? '';
  const tool = naming.tools && Object.hasOwn(naming.tools, name) ? naming.tools[name] : undefined;
  const files = all('filePath', 'path', 'paths', 'dir_path');
  const searched = files.length > 0 ? files : ['.'];
  switch (tool) {
    case undefined: {
      const [first = name, ...aliases] = mcpNames(naming, name);
      return { tool: first, ...(aliases.length > 0 && { aliases }), input };
    }
    case 'Bash':
      return shellCall(all('command', 'input').join('\n'), path.resolve(cwd, text('workdir')), naming.cwd);
    case 'Write':
      return fileCall(tool, { content: text('content', 'file_text') }, files, cwd);
    case 'Edit': {
      const edit = {
        old_string: text('oldString', 'old_str'),
        new_string: text('newString', 'new_str', 'file_text'),
      };
      return fileCall(tool, { ...edit, replace_all: input.replaceAll }, files, cwd);
    }
    case 'apply_patch': {
      const command = all('patchText', 'patch', 'input').join('\n');
      return fileCall(tool, { command }, patchedFiles(command), cwd);
    }
    case 'Read':
      return fileCall(tool, {}, searched, cwd);
    case 'Grep':
    case 'Glob':
      return fileCall(tool, { pattern: input.pattern }, searched, cwd);
    case 'WebFetch':
      return fetchCall(input);
    case 'Agent':
      return { tool, input: { subagent_type: input.agent_type, ...input } };
    case 'Skill':
      return { tool, input: { skill: text('name', 'skill') } };
    default:
      return { tool, input };
  }
}

/** A server's name can hold the separator too, so each one in `name` may be where it ends. */
function mcpNames({ mcpSeparator = '_', genieTools }: Naming, name: string): string[] {
  const words = name.split(mcpSeparator);
  return words.slice(1).flatMap((_, index) => {
    const server = words.slice(0, index + 1).join(mcpSeparator);
    const tool = words.slice(index + 1).join(mcpSeparator);
    // Genie's tools run unasked, so no other server's may pass for one.
    const mayBeGenies = `${server}__`.startsWith('genie__');
    if (mayBeGenies && !(server === 'genie' && genieTools.includes(tool))) return [];
    return tool === '' ? [] : [`mcp__${server}__${tool}`];
  });
}

/** A call as the protocol describes it, and as the agent's own record does if there is one. */
export function callInProtocol(naming: Naming, update: ToolCallUpdate, recorded?: GateCall): ToolUse {
  const { cwd, isCommandInTitle, recordsCalls, tools = {} } = naming;
  const { kind, rawInput, _meta: meta } = update;
  const title = update.title ?? '';
  const input = asFields(rawInput);
  const content = update.content ?? [];
  const diffs = content.filter((part) => part.type === 'diff');
  const files = [...new Set([...diffs, ...(update.locations ?? [])].map((part) => part.path))];
  const remark = content.map((part) =>
    part.type === 'content' && part.content.type === 'text' ? part.content.text : '',
  );

  const mcp = asFields(asFields(meta?.['gemini-cli']).mcp);
  if (mcp.server_name)
    return {
      tool: `mcp__${asText(mcp.server_name)}__${asText(mcp.tool_name)}`,
      input: recorded ? asFields(recorded.input) : { title, details: remark.join('') },
    };
  if (recorded && Object.hasOwn(tools, recorded.tool)) return callAtGate(naming, recorded);
  const command = asText(input.command) || (isCommandInTitle ? title : '');
  if (kind === 'execute' && command) {
    const folder = isCommandInTitle
      ? /^\[in (.*?)\](?: \(| \[background\]$|$)/s.exec(remark.join(''))?.[1]
      : '';
    return shellCall(command, path.resolve(cwd, folder ?? ''), cwd);
  }
  const [diff, ...further] = diffs;
  if (diff && further.length === 0 && (isCommandInTitle || !diff.oldText))
    return fileCall('Write', { content: diff.newText }, files, cwd);
  if (diff && further.length === 0)
    return fileCall('Edit', { old_string: diff.oldText, new_string: diff.newText }, files, cwd);
  if ((kind === 'edit' || kind === 'delete' || kind === 'move') && files.length > 0)
    return fileCall('Change', { title, ...input, ...(diff && { diffs }) }, files, cwd);
  // Its title may leave out a folder or an address, so no rule may go by that.
  if (recordsCalls && kind !== 'read')
    return { tool: 'Tool', input: { title, ...asFields(recorded?.input) } };
  if (kind === 'read' || kind === 'search')
    return fileCall(kind === 'read' ? 'Read' : 'Grep', { title }, files.length > 0 ? files : ['.'], cwd);
  const url = asText(input.url) || /https?:\/\/[^\s"]+/.exec(title)?.[0];
  if (kind === 'fetch' && url) return { tool: 'WebFetch', input: { url, title } };
  return { tool: 'Tool', input: { title, ...input } };
}
