/** What an agent is doing, as far as it has told. */
export interface Doing {
  isInTurn: boolean;
  /** The tool calls under way, oldest first. */
  calls: { id: string; text: string }[];
}

/** `isOwn` is false for a subagent's call. */
export type ActionChange =
  | { type: 'call-started'; id: string; text: string; isOwn: boolean }
  | { type: 'call-ended'; id: string; isOwn: boolean }
  | { type: 'model-asked' }
  | { type: 'prompted' }
  | { type: 'rested' };

export const DOING_NOTHING: Doing = { isInTurn: false, calls: [] };

export function afterAction(doing: Doing, change: ActionChange): Doing {
  switch (change.type) {
    case 'call-started':
    case 'call-ended': {
      const others = doing.calls.filter(({ id }) => id !== change.id);
      const started = change.type === 'call-started' ? [{ id: change.id, text: change.text }] : [];
      return { isInTurn: doing.isInTurn || change.isOwn, calls: [...others, ...started] };
    }
    // A refused call never reports its end, but none is left when the model is asked again.
    case 'model-asked':
      return { isInTurn: true, calls: [] };
    case 'prompted':
      return { ...doing, isInTurn: true };
    case 'rested':
      return DOING_NOTHING;
  }
}

export function actionOf({ isInTurn, calls }: Doing): string | null {
  return calls.at(-1)?.text ?? (isInTurn ? 'Thinking' : null);
}
