import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { TaskState } from '../../protocol/runs';
import type { Task } from '../domain/run';

@Entity('tasks')
export class TaskRow {
  @PrimaryColumn('uuid') runId!: string;
  @PrimaryColumn('text') id!: string;
  @Column('integer') position!: number;
  @Column('text') state!: TaskState;
  @Column('json') details!: Omit<Task, 'id' | 'state' | 'dependsOn'>;
}
