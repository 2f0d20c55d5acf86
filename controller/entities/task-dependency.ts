import { Entity, PrimaryColumn } from 'typeorm';

@Entity('task_dependencies')
export class TaskDependency {
  @PrimaryColumn('uuid') runId!: string;
  @PrimaryColumn('text') taskId!: string;
  @PrimaryColumn('text') dependsOn!: string;
}
