import path from 'node:path';
import { asList, asText } from '../../../domain/log-format';
import { readJson, replaceFileQuickly } from '../../../support/files';
import type { Prompt } from './prompts';

/** Keeps what a person has sent in the pane until its turn begins. Unlike mail, nothing else would send it again. */
export class TypedPrompts {
  /** At first, those that an earlier bridge did not get to. */
  waiting: Prompt[];
  private readonly file: string;

  constructor(folder: string) {
    this.file = path.join(folder, 'typed-prompts.json');
    this.waiting = asList(readJson(this.file)).map((text) => ({ text: asText(text) }));
  }

  add(text: string): Prompt {
    const prompt = { text, isTyped: true };
    this.save([...this.waiting, prompt]);
    return prompt;
  }

  remove(prompt: Prompt): void {
    if (this.waiting.includes(prompt)) this.save(this.waiting.filter((other) => other !== prompt));
  }

  private save(waiting: Prompt[]): void {
    this.waiting = waiting;
    try {
      replaceFileQuickly(this.file, JSON.stringify(waiting.map(({ text }) => text)));
    } catch {
      // A full disk must not keep the prompt from the model.
    }
  }
}
