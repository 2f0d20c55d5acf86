import { useContext, useEffect, useState } from 'preact/hooks';
import type { AgentView } from '../../../protocol/agents';
import { isInTurn } from '../../wording/agent';
import type { Turn } from '../contracts';
import { Hindrance } from '../shared/mount';
import { ask } from './ask';

/** The agent's checkpoints. They are not in the view, which is sent whole for each new entry. */
export function useTurns(agent: AgentView, edition: number): Turn[] {
  const [turns, setTurns] = useState<Turn[]>([]);
  const hindrance = useContext(Hindrance);
  useEffect(() => {
    let isLatest = true;
    // The conversation can be read without them, as while the controller is away.
    ask('turns', {}).then(
      (read) => isLatest && setTurns(read),
      () => undefined,
    );
    return () => (isLatest = false);
    // Another host tells of its agents' states, and not of their checkpoints.
  }, [edition, hindrance, agent.remote && isInTurn(agent)]);
  return turns;
}
