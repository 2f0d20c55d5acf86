import path from 'node:path';
import { plainToolUse, type HookPayload } from '../hook-payload';
import { patchedFiles } from '../../domain/rules/patch';
import type { ToolUse } from '../../domain/tool-use';
import { folderOfPatch } from './patch-folders';

export function toolUseOf(payload: HookPayload): ToolUse {
  const call = plainToolUse(payload);
  const { command } = call.input;
  if (typeof command !== 'string') return call;
  // A shell call can hold a patch too, which Codex then applies itself.
  const isPatch = call.tool === 'apply_patch' || /\bapply_?patch\b/.test(command);
  const folder = call.tool === 'apply_patch' ? folderOfPatch(payload, command) : payload.cwd;
  const paths = isPatch ? patchedFiles(command).map((file) => path.resolve(folder ?? '/', file)) : [];
  return paths.length > 0 ? { ...call, files: { access: 'Edit', paths } } : call;
}
