import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { audienceOf } from '../../wording/chat';
import type { TeamBoard } from '../contracts';
import { Empty } from '../shared/controls';
import { mount } from '../shared/mount';
import { PathOpener } from '../shared/path-link';
import { tell } from './ask';
import { Chat } from './chat';
import { Concerns } from './concerns';
import { Graph } from './graph';
import { Header } from './header';
import { StageDetail } from './stage-detail';
import { keyOf, mostTelling, stagesOf } from './stages';
import { Timeline } from './timeline';
import './team.css';

const openPath = (path: string): void => tell('openPath', { path });

function Team({ board }: { board: TeamBoard }): VNode {
  const [chosen, choose] = useState<string | null>(null);
  const stages = stagesOf(board);
  useLayoutEffect(() => {
    if (board.selection) choose(keyOf(board.selection.value));
  }, [board.selection?.count]);
  const selected = stages.find(({ key }) => key === chosen) ?? mostTelling(stages);
  return (
    <PathOpener.Provider value={openPath}>
      <div class="board">
        <Header board={board} />
        <Concerns concerns={board.status?.concerns ?? []} stages={stages} onSelect={choose} />
        {selected && (
          <section class="plan" aria-label="Plan">
            <Graph stages={stages} selected={selected.key} onSelect={choose} />
          </section>
        )}
        <div class="columns">
          <div class="stack">
            {selected && <StageDetail board={board} stage={selected} />}
            <Timeline marks={board.marks} />
          </div>
          <Chat
            lines={board.chat}
            audience={audienceOf(board.team, board.members, board.status ?? undefined)}
          />
        </div>
      </div>
    </PathOpener.Provider>
  );
}

mount<TeamBoard | null>((board) =>
  board ? (
    <Team board={board} />
  ) : (
    <Empty icon="archive" title="This team is gone">
      It was disbanded, or its repository is no longer open in this window.
    </Empty>
  ),
);
