import { readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { readIfReadable, replaceFileQuickly } from '../../../support/files';
import type { BridgeSpec } from '../wire';
import { skillNote } from './skills';

export interface Prompt {
  text: string;
  images?: string[] | undefined;
  /** A person typed it in the pane, so it shows there already. */
  isTyped?: boolean;
}

/** Enough of a prompt to know it by. */
const MARK_LENGTH = 80;

/** Makes a prompt's blocks, with what else the model has yet to hear. */
export class Prompts {
  private notes: string[];
  /** Holds the prompt whose turn has not ended. An agent that dies may not have saved it. */
  private readonly file: string;
  private unsaved: string;
  private commands: string[] = [];
  /** What went along with the latest prompt. */
  private sent: { notes: string[]; unsaved: string } = { notes: [], unsaved: '' };

  constructor(private readonly spec: BridgeSpec) {
    const { identity, folder } = spec;
    this.notes = identity ? [identity] : [];
    this.file = path.join(folder, 'open-prompt.txt');
    this.unsaved = readIfReadable(this.file);
  }

  note(text: string): void {
    this.notes.push(text);
  }

  /** Takes the names of the agent's slash commands. */
  offered(commands: string[]): void {
    this.commands = [...commands, ...(this.spec.unlistedCommands ?? [])];
  }

  isCommand({ text }: Prompt): boolean {
    return this.commands.some((name) => text.split(/\s/, 1)[0] === `/${name}`);
  }

  /** Takes a user's message from the replay of a loaded conversation. */
  replayed(text: string): void {
    if (text.includes(this.unsaved.slice(0, MARK_LENGTH))) this.unsaved = '';
  }

  /** Call it before anyone is told that the prompt has arrived. */
  opened({ text }: Prompt): void {
    try {
      replaceFileQuickly(this.file, [this.unsaved, text].filter(Boolean).join('\n\n'));
    } catch {
      // A full disk must not keep the prompt from the model.
    }
  }

  closed(): void {
    if (this.unsaved === '') rmSync(this.file, { force: true });
  }

  /** For a prompt that has arrived, but was stopped before the agent got it. */
  keepForNext({ text }: Prompt): void {
    this.unsaved = [this.unsaved, text].filter(Boolean).join('\n\n');
  }

  /** For the latest prompt, if the agent has forgotten it, and with it all that went along. */
  takeBack(prompt: Prompt): void {
    if (this.isCommand(prompt)) return;
    this.notes.unshift(...this.sent.notes);
    this.unsaved = this.sent.unsaved;
    this.keepForNext(prompt);
  }

  blocksOf(prompt: Prompt, takesImages: boolean): ContentBlock[] {
    const { text, images = [] } = prompt;
    // An agent knows a slash command only at the very start.
    if (this.isCommand(prompt)) return [{ type: 'text', text }];
    const earlier =
      this.unsaved && `This came for you earlier, and your work on it was cut short:\n\n${this.unsaved}`;
    const skill = skillNote(text, this.spec.skills);
    if (skill) this.note(skill);
    this.sent = { notes: this.notes.splice(0), unsaved: this.unsaved };
    // OpenCode takes any prompt that starts with a slash for a command, and drops one that it does not know.
    const slash =
      !skill && /^\s*\//.test(text) && 'The next words start with a slash, but name no slash command.';
    const before = [...this.sent.notes, earlier, slash].filter(Boolean);
    this.unsaved = '';
    return [
      ...before.map((note): ContentBlock => ({
        type: 'text',
        text: `<system-reminder>\n${note}\n</system-reminder>\n`,
      })),
      { type: 'text', text },
      ...(takesImages ? images.map(imageBlock) : []),
    ];
  }
}

function imageBlock(file: string): ContentBlock {
  const kind = path.extname(file).slice(1).toLowerCase().replace('jpg', 'jpeg');
  return { type: 'image', mimeType: `image/${kind}`, data: readFileSync(file, 'base64') };
}
