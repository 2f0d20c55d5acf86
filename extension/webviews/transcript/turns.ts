import type { NumberedEntry, Turn } from '../contracts';
import type { Row } from './excerpt';

/** By the number of a row's entry, the turn that it begins, and the one that it ends. */
export interface TurnMarks {
  starts: Map<number, Turn>;
  ends: Map<number, Turn>;
}

/** `isOver` says that no more of the last row's turn follows. */
export function marksOf(rows: Row[], turns: Turn[], isOver: boolean): TurnMarks {
  const marks: TurnMarks = { starts: new Map(), ends: new Map() };
  const byId = new Map(turns.toReversed().map((turn) => [turn.turn, turn]));
  let current = rows[0] && turnUnderWay(rows[0].entry, turns);
  let previous = 0;
  for (const { entry } of rows) {
    // What is sent in the middle of a turn has that turn's id, or none.
    if (entry.turn !== undefined && entry.turn !== current?.turn) {
      if (current) marks.ends.set(previous, current);
      current = byId.get(entry.turn);
      if (current) marks.starts.set(entry.number, current);
    }
    previous = entry.number;
  }
  if (current && isOver) marks.ends.set(previous, current);
  return marks;
}

/** The prompt of a long turn may be far above what the page holds. */
function turnUnderWay({ turn, timestamp }: NumberedEntry, turns: Turn[]): Turn | undefined {
  return turn === undefined ? turns.findLast((one) => one.turn !== null && one.at <= timestamp) : undefined;
}
