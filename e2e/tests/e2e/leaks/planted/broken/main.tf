locals { password = "CANARY-hcl" oops }
