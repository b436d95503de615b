// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.30;

// Accounts.json holds this contract's ABI and bytecode, from `solcjs --optimize --abi --bin Accounts.sol`.
contract Accounts {
    mapping(bytes32 => uint256) private balances;

    function open(bytes32 account, uint256 amount) external {
        require(amount > 0 && balances[account] == 0, "cannot open");
        balances[account] = amount;
    }

    // It reverts for an unknown account, so that a query which misses counts as failed.
    function balanceOf(bytes32 account) external view returns (uint256) {
        require(balances[account] > 0, "no such account");
        return balances[account];
    }
}
