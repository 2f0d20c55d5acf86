import { PERMISSION_MODES, type PermissionMode } from '../../protocol/agents';
import { textOption, type OptionRow } from './options';
import { pickOne } from './pick-one';

const UNSET = 'from its role and your settings';

/** `default` is another name for `manual`. */
const MODES: Record<Exclude<PermissionMode, 'default'>, string> = {
  plan: 'plans first, and changes nothing until you agree',
  manual: 'asks before it changes anything',
  dontAsk: 'never asks; what would need asking is refused',
  acceptEdits: 'edits files without asking',
  auto: 'decides itself when to ask; Claude Code only',
  bypassPermissions: "does anything without asking, except leave genie's sandbox",
};

/** What the user chose. The rest is left to the role's profile and the settings. */
export interface AgentOptions {
  model?: string;
  permissionMode?: PermissionMode;
  skill?: string;
  sandbox?: boolean;
}

export function modelOption(chosen: AgentOptions, unset: string = UNSET): OptionRow {
  const prompt = 'A name that the program knows, such as opus.';
  return textOption(chosen, 'model', { icon: 'sparkle', title: 'Model', unset, prompt });
}

export function skillOption(chosen: AgentOptions): OptionRow {
  const prompt =
    'A skill that it knows from the start: one of your own, or wish, work, review, council or sessions.';
  return textOption(chosen, 'skill', { icon: 'book', title: 'Skill', unset: "its role's, if any", prompt });
}

export function sandboxOption(chosen: AgentOptions): OptionRow {
  return {
    label: '$(shield) Sandbox',
    description: chosen.sandbox
      ? 'on: commands run unasked, and only leaving needs you'
      : 'off, unless its team has one',
    edit: () => {
      chosen.sandbox = !chosen.sandbox;
      return Promise.resolve();
    },
  };
}

export function permissionsOption(chosen: AgentOptions, unset: string = UNSET): OptionRow {
  const items = [
    { label: 'Default', description: unset, mode: undefined },
    ...PERMISSION_MODES.flatMap((mode) =>
      mode === 'default' ? [] : { label: mode, description: MODES[mode], mode },
    ),
  ];
  return {
    label: '$(key) Permissions',
    description: chosen.permissionMode ?? unset,
    edit: async () => {
      const picked = await pickOne(items, {
        title: 'Permissions',
        placeHolder: 'Select what it may do unasked',
      });
      if (picked) chosen.permissionMode = picked.mode;
    },
  };
}
