resource group 'Microsoft.Network/networkSecurityGroups@2023-09-01' = {
  name: 'machines'
  properties: {
    securityRules: [
      {
        name: 'ssh'
        properties: {
          access: 'Allow'
          // flagged: cloud.azure-open-ingress
          sourceAddressPrefix: '*'
          destinationPortRange: '22'
          direction: 'Inbound'
        }
      }
      {
        name: 'web'
        properties: {
          access: 'Allow'
          // safe: cloud.azure-open-ingress
          sourceAddressPrefix: '*'
          destinationPortRange: '443'
          direction: 'Inbound'
        }
      }
    ]
  }
}

resource everyone 'Microsoft.Sql/servers/firewallRules@2021-11-01' = {
  properties: {
    startIpAddress: '0.0.0.0'
    // flagged: cloud.azure-public-database
    endIpAddress: '255.255.255.255'
  }
}

resource office 'Microsoft.Sql/servers/firewallRules@2021-11-01' = {
  properties: {
    startIpAddress: '192.0.2.0'
    // safe: cloud.azure-public-database
    endIpAddress: '192.0.2.255'
  }
}

resource owner 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  properties: {
    // flagged: cloud.azure-owner
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', '8e3af657-a8ff-443c-a75c-2fe8c4bcb635')
  }
}

resource reader 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  properties: {
    // safe: cloud.azure-owner
    roleDefinitionId: readerRole.id
  }
}

resource storage 'Microsoft.Storage/storageAccounts@2023-01-01' = {
  properties: {
    // flagged: cloud.azure-cleartext
    supportsHttpsTrafficOnly: false
  }
}

resource site 'Microsoft.Web/sites@2023-01-01' = {
  properties: {
    // safe: cloud.azure-cleartext
    httpsOnly: true
  }
}
