export * from './agents';
export * from './cast';
export * from './model';
export { needsSandbox, SANDBOX_OBSTACLE } from './needs-sandbox';
export { crash, isAlive, processesOfChecks } from './processes';
export { askingModel, CODEX_MODEL } from './provider-config';
export * from './sandbox';
export { waitFor } from './wait';
export * from './wishes';
