/** A size of server. `ram` is in MiB and `disk` in GiB. */
export interface FakeFlavor {
  readonly id: string;
  readonly name: string;
  readonly vcpus: number;
  readonly ram: number;
  readonly disk: number;
}

/** What Nova knows of a server. Its addresses and security groups are those of its ports. */
export interface FakeNovaServer {
  readonly id: string;
  readonly projectID: string;
  /** Empty if it boots from a volume. */
  imageID: string;
  readonly created: string;
  updated: string;
  /** Shared by the servers of one request. */
  readonly reservationID: string;
  /** Nova derives it from the first name, and keeps it through a renaming. */
  hostname: string;
  name: string;
  description: string | null;
  status: string;
  task: string | null;
  /** Whether it has ever run. */
  launched: boolean;
  /** Why its build failed. */
  fault: string | undefined;
  zone: string;
  flavor: FakeFlavor;
  metadata: Readonly<Record<string, string>>;
  tags: string[];
  key_name: string | null;
  /** In base64, as it was sent. */
  user_data: string | null;
  config_drive: boolean;
  /** The ID of its server group. */
  group: string | undefined;
  volumes: { readonly id: string; readonly delete_on_termination: boolean }[];
  /** The ports that Nova did not make, and so does not delete. */
  givenPorts: string[];
  diskConfig: "AUTO" | "MANUAL";
  lock: { readonly reason: string | null } | undefined;
  accessIPv4: string;
  accessIPv6: string;
  /** How often it has been rebooted, softly or not. */
  reboots: number;
  /** Lists leave it out until this time. */
  listedAt: number;
  cellDown: boolean;
}

/** A key pair, which belongs to a user and so to that user's project. */
export interface FakeKeyPair {
  readonly id: string;
  readonly project_id: string;
  readonly name: string;
  readonly public_key: string;
  readonly created: string;
}

/** A server group. Its members are the servers that name it. */
export interface FakeServerGroup {
  readonly id: string;
  readonly project_id: string;
  readonly name: string;
  readonly policy: string;
}

/** An image. Every project sees it, unless it has an owner. */
export interface FakeImage {
  readonly id: string;
  name: string;
  status: string;
  min_disk: number;
  min_ram: number;
  owner?: string;
  /** The shelved server whose disk it holds. */
  instance_uuid?: string;
}

/** A volume that Nova made for a server to boot from. */
export interface FakeVolume {
  readonly id: string;
  readonly project_id: string;
  readonly size: number;
  readonly volume_type: string;
  readonly imageID: string;
  /** Cinder's own record of the server that has it, while it is `in-use` or `reserved`. It can outlive that server. */
  serverID?: string;
  status: string;
  metadata: Record<string, string>;
}
