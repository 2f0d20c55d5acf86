import type * as vscode from 'vscode';

/** The words that were typed for an agent's prompts and not sent. They outlast the tab and the window. */
export class KeptAnswers {
  private readonly key: string;

  constructor(
    private readonly memory: vscode.Memento,
    agentId: string,
  ) {
    this.key = `answers ${agentId}`;
  }

  /** By the prompt's id. */
  get all(): Record<string, string> {
    return this.memory.get<Record<string, string>>(this.key, {});
  }

  keep(prompt: string, text: string): Thenable<void> {
    const kept = Object.entries({ ...this.all, [prompt]: text }).filter(([, words]) => words !== '');
    return this.memory.update(this.key, kept.length > 0 ? Object.fromEntries(kept) : undefined);
  }
}
