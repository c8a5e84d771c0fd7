/** An outside profiler, which hears of each span of work as it begins and ends. */
export interface Collector {
  /** What `begin` takes for work of this name. */
  handleFor(name: string): number;
  begin(handle: number): void;
  end(): void;
}

/** The addresses by which any thread can reach a collector that has been started. */
export type CollectorLink = Readonly<Record<string, number>>;
