/** The tests of the selection that the fake fails, by their last names, and why. */
export const FAILURES = {
  test_boot_with_low_ram: "It uploads an image, and Glance can only be read",
  test_keypairsv22_create_list_show_with_type: "The fake makes no X.509 certificates",
  test_get_console_output: "No guest runs, so there is no console",
  test_get_console_output_server_id_in_shutoff_status: "No guest runs, so there is no console",
  test_get_console_output_with_unlimited_size: "No guest runs, so there is no console",
  test_external_network_visibility:
    "It expects an external network's subnets to be hidden, as they were in Zed",
  test_list_servers_filter_by_flavor: "It needs two flavors, and the runner names one",
  test_list_servers_detailed_filter_by_flavor: "It needs two flavors, and the runner names one",
};

export const lastName = (test: string) => test.split(".").at(-1);
