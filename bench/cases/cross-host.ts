import { timeGenie } from '../big-log';
import { startFleet } from '../fleet';
import type { Benchmark } from '../measure';

export const benchmark: Benchmark = {
  title: "genie read --screen of a shell, on its own host and through another's queue",
  async prepare(_box, atEnd) {
    const { server, join } = await startFleet(atEnd);
    const url = await server.createDatabase();
    const [laptop, box] = [await join(url, 'laptop'), await join(url, 'box')];
    await box.json(['spawn', 'worker', '--provider', 'shell']);
    return [
      { name: 'on its own host', sample: timeGenie(box, 'read', 'worker', '--screen') },
      { name: 'from another host', sample: timeGenie(laptop, 'read', 'worker', '--screen'), maxAddedMs: 50 },
    ];
  },
};
