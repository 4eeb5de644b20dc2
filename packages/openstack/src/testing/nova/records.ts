export interface Flavor {
  readonly id: string;
  readonly name: string;
  readonly vcpus: number;
  readonly ram: number;
  readonly disk: number;
}

/** Its addresses are not here: they are those of its ports. */
export interface Server {
  readonly id: string;
  readonly projectID: string;
  readonly imageID: string;
  readonly created: string;
  /** Nova derives it from the first name, and keeps it through a renaming. */
  readonly hostname: string;
  name: string;
  status: string;
  task: string | null;
  zone: string;
  flavor: Flavor;
  metadata: Readonly<Record<string, string>>;
  accessIPv4: string;
  accessIPv6: string;
  cellDown: boolean;
}
