import { Column, Entity, PrimaryColumn } from 'typeorm';

/** One of the files that an agent's conversation has been in. */
@Entity('agent_logs')
export class AgentLog {
  @PrimaryColumn('uuid') agentId!: string;
  @PrimaryColumn('text') file!: string;
  /** Highest for the file that the agent was in last. */
  @Column('integer') position!: number;
}
