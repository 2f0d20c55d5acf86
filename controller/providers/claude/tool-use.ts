import path from 'node:path';
import { plainToolUse, type HookPayload } from '../hook-payload';
import type { ToolUse } from '../../domain/tool-use';

const FILE_TOOLS = new Map<string, { access: 'Read' | 'Edit'; field: string }>([
  ['Read', { access: 'Read', field: 'file_path' }],
  ['Grep', { access: 'Read', field: 'path' }],
  ['Glob', { access: 'Read', field: 'path' }],
  ['Write', { access: 'Edit', field: 'file_path' }],
  ['Edit', { access: 'Edit', field: 'file_path' }],
  ['MultiEdit', { access: 'Edit', field: 'file_path' }],
  ['NotebookEdit', { access: 'Edit', field: 'notebook_path' }],
]);

export function toolUseOf(payload: HookPayload): ToolUse {
  const call = plainToolUse(payload);
  const { access, field = '' } = FILE_TOOLS.get(call.tool) ?? {};
  const file = call.input[field];
  if (!access) return call;
  return {
    ...call,
    files: { access, paths: [path.resolve(payload.cwd ?? '/', typeof file === 'string' ? file : '.')] },
  };
}
